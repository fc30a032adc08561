module libtfgo/tests/hosts/go

go 1.26.0
