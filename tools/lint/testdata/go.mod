module libtfgo

go 1.26.0
