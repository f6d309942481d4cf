# `make help` lists the targets. Those for one subject are in make/.

CARGO ?= cargo
TARGET_DIR := $(abspath $(or $(CARGO_TARGET_DIR),target))
LINTERS := $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/epicl/linters/bin
DEMO := $(TARGET_DIR)/demo
RUN_DEMO := OCL_ICD_VENDORS='$(TARGET_DIR)/release/libepicl.so' '$(DEMO)/mandelbrot'

# Ends a test program that hangs, after $(1) seconds. The test that it names as still running is the one.
time_limit = --config 'target.$(or $(2),"cfg(all())").runner = "timeout --verbose --foreground --kill-after=10 $(1) $(3)"'
TEST_SECONDS ?= 900

# The tracked and new files whose names match $(1).
sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1)))

# cargo is parallel by itself, and apt-get cannot be.
.NOTPARALLEL:
.PHONY: build demo demo-client picture test test-builtin format lint help FORCE

build: setup-build ## Build libepicl.so, libstdcl.so and epicl in target/release
	$(CARGO) build --release --package epicl-icd --package epicl-cli --package epicl-stdcl

demo: demo-client ## Render a Mandelbrot picture on the CPU, then on the emulated Epiphany
	$(RUN_DEMO) cpu 1920 1080 '$(DEMO)/mandelbrot-cpu.png'
	@scripts/setup.sh epiphany
	EPICL_EPIPHANY=emulator $(RUN_DEMO) accelerator 320 180 '$(DEMO)/mandelbrot-epiphany.png'

picture: demo-client ## Render the README's picture
	$(RUN_DEMO) cpu 960 540 docs/mandelbrot.png

demo-client: setup-demo build
	@mkdir -p '$(DEMO)'
	$(CC) -O2 -Wall -Wextra demo/mandelbrot.c -o '$(DEMO)/mandelbrot' -lOpenCL -lpng

test: setup-build setup-test setup-epiphany ## Run the tests on both devices
	$(CARGO) build --workspace --all-targets
	TEST_DRIVER_IS_BUILT=1 $(CARGO) test $(call time_limit,$(TEST_SECONDS)) --workspace --no-fail-fast

test-builtin: setup-build setup-test setup-epiphany ## Run the suites of kernels on the built-in back end
	$(CARGO) build --workspace --all-targets
	EPICL_CPU_BACKEND=builtin TEST_DRIVER_IS_BUILT=1 $(CARGO) test $(call time_limit,$(TEST_SECONDS)) --workspace \
		--no-fail-fast --test kernels --test language --test builtins --test accuracy --test spirv

# `cargo fmt` does not find the modules that a build script declares.
RUSTFMT = $(CARGO) fmt --all -- $(wildcard compiler/vectorise/src/improve/*.rs)

format: ## Format the Rust code
	$(RUSTFMT)

lint: setup-build setup-lint ## Check the Rust, shell and Python code
	$(RUSTFMT) --check
	$(CARGO) clippy --workspace --all-targets -- -D warnings
	shellcheck .ci/run $(call sources,'*.sh')
	$(if $(call sources,'*.py'),'$(LINTERS)/ruff' check --no-cache $(call sources,'*.py'))
	$(if $(call sources,'*.py'),'$(LINTERS)/mypy' --cache-dir '$(TARGET_DIR)/mypy' --ignore-missing-imports \
		--disallow-untyped-defs $(call sources,'*.py'))

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

setup-%: FORCE
	@scripts/setup.sh $*

include $(sort $(wildcard make/*.mk))
