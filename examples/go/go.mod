module example

go 1.19

require clhsm/sidf v0.0.0

// In a checkout. An installation has the package in share/clhsm/free5gc.
replace clhsm/sidf => ../../clients/free5gc
