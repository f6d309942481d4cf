# Installation from a build of this checkout.

install uninstall: export PREFIX ?= /usr/local
install uninstall: export ICD_DIR ?= /etc/OpenCL/vendors
install: export BUILT ?= $(TARGET_DIR)/release

.PHONY: install uninstall

# Under sudo, cargo is seldom on the PATH, and would leave files of root's in the checkout.
install: $(if $(BUILT)$(SUDO_USER),,build) ## Install under PREFIX (/usr/local) and register with the ICD loader
	@scripts/install.sh install

uninstall: ## Remove what `make install` put under PREFIX
	@scripts/install.sh uninstall
