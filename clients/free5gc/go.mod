module clhsm/sidf

go 1.19
