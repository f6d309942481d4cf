# Other people's test suites and programs, and fuzzing.

JUDGES := $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/epicl/judges
# Names of files in conformance/expected, without their ending. Empty means all.
SUITES ?=
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard fuzz/targets/*.rs)))
FUZZ_SECONDS ?= 600

.PHONY: conformance fuzz

conformance: setup-conformance setup-epiphany build ## Run the outside suites and compare with conformance/expected
	@conformance/setup.sh '$(JUDGES)'
	'$(JUDGES)/python/bin/python' -B conformance/run.py --library '$(TARGET_DIR)/release/libepicl.so' \
		--judges '$(JUDGES)' --output '$(TARGET_DIR)/conformance' $(SUITES)

fuzz: setup-test setup-fuzz build $(JUDGES)/bin/cargo-fuzz ## Run each fuzz target for FUZZ_SECONDS
	set -e; for target in $(FUZZ_TARGETS); do \
		PATH='$(JUDGES)/bin':"$$PATH" fuzz/run.sh '$(TARGET_DIR)/release/epicl' $$target $(FUZZ_SECONDS); \
	done

$(JUDGES)/bin/cargo-fuzz:
	$(CARGO) install cargo-fuzz --locked --root '$(JUDGES)'
