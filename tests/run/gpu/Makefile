# Builds the programs in the working directory: make -j -f tests/run/gpu/Makefile
VPATH := $(dir $(MAKEFILE_LIST))
SM := 90
OTHER_SM := 80

code = -gencode=arch=compute_$(1),code=$(2)_$(1)
apps := app app-debug app-large app-large-ptx app-other-card
flags := $(call code,$(SM),sm) -lineinfo
app-debug: flags := $(call code,$(SM),sm) -G
app-large: flags := $(call code,$(SM),sm) -DLARGE
app-large-ptx: flags := $(call code,$(SM),compute) -DLARGE
app-other-card: flags := $(call code,$(OTHER_SM),sm)

all: $(apps) ranks static

$(apps): app.cu work.cuh
	nvcc -g -O2 $(flags) -Xcompiler -fopenmp -o $@ $<

ranks: ranks.cu work.cuh
	nvcc -g -O2 $(flags) -o $@ $< $(filter -I% -L% -l%,$(shell mpicc --showme))

static: static.c
	$(CC) -O2 -static -o $@ $<
