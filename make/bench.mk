# Each folder of bench/ with a kernels.cl and a cases.py is a suite.

PEERS ?= $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/epicl/peers
BENCH := $(TARGET_DIR)/bench
BENCH_SUITES := $(patsubst bench/%/cases.py,%,$(sort $(wildcard bench/*/cases.py)))
BENCH_PYTHON := '$(PEERS)/python/bin/python' -B
BENCH_DRIVERS := epicl='$(TARGET_DIR)/release/libepicl.so' \
	Intel='$(PEERS)/intel/etc/OpenCL/vendors/intel-ocl-cpu.icd' PoCL='$(PEERS)/pocl/etc/OpenCL/vendors/pocl.icd'

.PHONY: bench bench-programs bench-builtins

bench: setup-bench build ## Measure beside Intel's runtime and PoCL, and draw docs/speed.svg
	@bench/setup.sh '$(PEERS)'
	@mkdir -p '$(BENCH)'
	$(CC) -O2 bench/overhead.c -o '$(BENCH)/overhead' -lOpenCL
	$(BENCH_PYTHON) bench/overhead.py '$(BENCH)/overhead' $(BENCH_DRIVERS)
	set -e; for suite in $(BENCH_SUITES); do \
		$(BENCH_PYTHON) bench/compare.py --suite bench/$$suite --json '$(BENCH)'/$$suite.json $(BENCH_DRIVERS); \
	done
	$(BENCH_PYTHON) bench/scaling.py '$(TARGET_DIR)/release/libepicl.so'
	$(BENCH_PYTHON) bench/chart.py --output docs/speed.svg $(BENCH_SUITES:%='$(BENCH)/%.json')

bench-programs: setup-bench setup-bench-programs build ## Measure OpenMM, pyFAI, silx, CLBlast, hashcat and more beside the peers
	@bench/setup.sh '$(PEERS)' openmm==8.6.1 pyfai==2026.9.0 silx==3.1.3 pyluxcore==2.11.2 scipy
	$(BENCH_PYTHON) bench/programs.py $(BENCH_DRIVERS)

bench-builtins: setup-bench build ## Measure the common built-in functions beside the peers, by processor time
	@bench/setup.sh '$(PEERS)'
	$(BENCH_PYTHON) bench/functions.py $(BENCH_DRIVERS)
