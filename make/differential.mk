# More of the tester's options go in DIFFERENTIAL, such as `--from 5000 --on 8,emulator --reduce`.

KERNELS ?= 20000

.PHONY: differential

differential: setup-test setup-epiphany build ## Compare KERNELS generated kernels with a reference, on each configuration in turn
	$(CARGO) run --release --package epicl-differential -- --library '$(TARGET_DIR)/release/libepicl.so' \
		--count $(KERNELS) $(DIFFERENTIAL)
