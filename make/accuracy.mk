# The long form of the accuracy test, and the math library's coefficients.

ACCURACY_ROUNDS ?= 100
ACCURACY_REPORT := $(TARGET_DIR)/accuracy.tsv
MATH := compiler/builtins/library/math

.PHONY: accuracy coefficients

accuracy: setup-build setup-test setup-epiphany ## Measure the math functions' errors and print the worst
	rm -f '$(ACCURACY_REPORT)'
	ACCURACY_ROUNDS=$(ACCURACY_ROUNDS) ACCURACY_REPORT='$(ACCURACY_REPORT)' \
		$(CARGO) test --package epicl-tests --test accuracy
	@awk -F '\t' '$$3 > 0 { names[$$1]; bound[$$1, $$2] = $$3; if ($$4 > worst[$$1, $$2]) worst[$$1, $$2] = $$4 } \
		function cell(name, type) { \
			return (name, type) in bound ? sprintf("%.2f (%s)", worst[name, type], bound[name, type]) : "" } \
		END { for (name in names) \
			printf "| `%s` | %s | %s | %s |\n", name, cell(name, "float"), cell(name, "double"), cell(name, "half") }' \
		'$(ACCURACY_REPORT)' | LC_ALL=C sort

coefficients: setup-coefficients ## Make the math library's polynomials again
	@mkdir -p '$(TARGET_DIR)'
	sollya $(MATH)/coefficients.sollya > '$(TARGET_DIR)/coefficients.cl'
	mv '$(TARGET_DIR)/coefficients.cl' $(MATH)/coefficients.cl
