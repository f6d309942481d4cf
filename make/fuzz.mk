# libFuzzer on the targets in fuzz/targets, one after the other.

FUZZ_TOOLS := $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/epicl/judges
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard fuzz/targets/*.rs)))
FUZZ_SECONDS ?= 600

.PHONY: fuzz

fuzz: setup-test setup-fuzz build $(FUZZ_TOOLS)/bin/cargo-fuzz ## Run each fuzz target for FUZZ_SECONDS
	set -e; for target in $(FUZZ_TARGETS); do \
		PATH='$(FUZZ_TOOLS)/bin':"$$PATH" fuzz/run.sh '$(TARGET_DIR)/release/epicl' $$target $(FUZZ_SECONDS); \
	done

$(FUZZ_TOOLS)/bin/cargo-fuzz:
	$(CARGO) install cargo-fuzz --locked --root '$(FUZZ_TOOLS)'
