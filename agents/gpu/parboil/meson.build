parboil_sources = files()
parboil_kernels = files()
