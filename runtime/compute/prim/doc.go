// Package prim holds the loops that every front end shares: one matmul, one convolution, one broadcast, one
// reduction, and the ways to move elements. It knows nothing of ops or graphs.
//
// Callers validate shapes and allocate results. A tensor argument is typed memory: results come first, and are
// filled whole. Running out of memory and cancellation are thrown (see status.Throw).
package prim
