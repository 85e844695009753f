package jcuda.driver;

import jcuda.LibUtils;

public class JCudaDriver {
    static { LibUtils.loadLibrary("JCudaDriver-" + LibUtils.getJCudaVersion()); }
    public static native int cuInitNative(int flags);
}
