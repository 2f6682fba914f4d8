NVCC ?= nvcc

# Each object is a way in which nvcc, left to itself, records a process id or a time.
ONE_GPU = debug.o lines.o device-debug.o private.o private-separate.o archive.a thrust.o
CASES = plain.o separate.o optimised.o $(ONE_GPU) plain separate optimised

cases: $(addprefix made/,$(CASES))

$(addprefix made/,$(ONE_GPU)): GPU = -arch=sm_80
made/separate.o: FLAGS = -rdc=true -t2
made/debug.o: FLAGS = -g
made/lines.o: FLAGS = -lineinfo
made/device-debug.o: FLAGS = -G
made/private.o: FLAGS = -DPRIVATE
made/private-separate.o: FLAGS = -DPRIVATE -rdc=true
made/optimised.o: FLAGS = -dc -dlto
made/optimised: LINK_FLAGS = -dlto

made/%.o: kernels.cu | made
	$(NVCC) $(GPU) $(FLAGS) -c $< -o $@

made/thrust.o: thrust.cu | made
	$(NVCC) $(GPU) -rdc=true -lineinfo -c $< -o $@

made/main.o: main.cpp | made
	$(NVCC) -c $< -o $@

made/archive.a: kernels.cu | made
	$(NVCC) $(GPU) -lib $< -o $@

made/plain made/separate made/optimised: %: %.o made/main.o
	$(NVCC) $(LINK_FLAGS) $^ -o $@

made:
	mkdir $@

# The driver's libraries must link, but need not be there to run.
libraries: libraries.cpp
	$(NVCC) -arch=sm_80 $< -o $@ $(PARTS)
	$(NVCC) -arch=sm_80 $< -o with-driver -DCALL_DRIVER $(PARTS) $(DRIVER)
