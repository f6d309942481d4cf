# Other people's test suites and programs.

JUDGES := $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/epicl/judges
# Names of files in conformance/expected, without their ending. Empty means all.
SUITES ?=

.PHONY: conformance

conformance: setup-conformance setup-epiphany build ## Run the outside suites and compare with conformance/expected
	@conformance/setup.sh '$(JUDGES)'
	'$(JUDGES)/python/bin/python' -B conformance/run.py --library '$(TARGET_DIR)/release/libepicl.so' \
		--judges '$(JUDGES)' --output '$(TARGET_DIR)/conformance' $(SUITES)
