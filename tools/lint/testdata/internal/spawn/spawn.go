// Package spawn may start goroutines.
package spawn

// Go starts one.
func Go(work func()) { go work() }
