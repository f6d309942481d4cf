# Other people's test suites and programs.

JUDGES := $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/epicl/judges
# Names of files in conformance/expected, without their ending. Empty means all.
SUITES ?=
# A folder in which the Khronos CTS has been built, and which of its programs to run. Empty means all.
CTS ?=
PROGRAMS ?=

# The CTS alone needs none of the other suites installed.
needs_judges = $(if $(SUITES),$(filter-out cts cts-%,$(SUITES)),all)

.PHONY: conformance

conformance: $(if $(needs_judges),setup-conformance) setup-cts setup-epiphany build ## Run the outside suites and compare with conformance/expected
	$(if $(needs_judges),@conformance/setup.sh '$(JUDGES)')
	$(if $(needs_judges),'$(JUDGES)/python/bin/python',python3) -B conformance/run.py \
		--library '$(TARGET_DIR)/release/libepicl.so' --judges '$(JUDGES)' --output '$(TARGET_DIR)/conformance' \
		$(if $(CTS),--cts '$(CTS)' --programs '$(PROGRAMS)') $(SUITES)
