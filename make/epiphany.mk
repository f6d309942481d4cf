# The long runs on the emulated Epiphany.

EPIPHANY_TESTS := $(CARGO) test --package epicl-tests --test epiphany --
.PHONY: soak-epiphany seeds-epiphany speed-epiphany staging-epiphany

soak-epiphany: setup-build setup-test setup-epiphany ## Make 100,000 launches on the emulator, and check that nothing grows
	TEST_SOAK_ROUNDS=100000 $(EPIPHANY_TESTS) --nocapture rounds_of_create

seeds-epiphany: setup-build setup-test setup-epiphany ## Run the Epiphany's tests on 64 cores and under 20 seeds of weak ordering
	EPICL_EMULATOR_CORES=64 $(EPIPHANY_TESTS) --skip speed:: --skip generated_
	for seed in $$(seq 20); do EPICL_EMULATOR_SEED=$$seed $(EPIPHANY_TESTS) --skip speed:: --skip ordering:: --skip generated_ || exit; done

speed-epiphany: setup-build setup-test setup-epiphany ## Print the cycle model's estimates
	$(CARGO) test --package epicl-emulator --test emulator -- --nocapture transfers
	$(EPIPHANY_TESTS) --nocapture speed::

staging-epiphany: setup-build setup-test setup-epiphany ## Compare 5,000 generated kernels, staged on the emulator, with the CPU
	TEST_STAGED_KERNELS=1250 $(EPIPHANY_TESTS) --nocapture generated_kernels
	TEST_PIPELINED_KERNELS=300 $(EPIPHANY_TESTS) pipelined_loops
