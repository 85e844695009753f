workloads = ['stencil']

workload_sources = files('trial.c')
parboil_kernels = []
foreach name : workloads
  workload_sources += files(name + '.c')
  parboil_kernels += files(name + '.cu')
endforeach
parboil_sources = workload_sources + files('suite.c')
