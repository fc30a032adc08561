// Package clustertest holds the tests of whole clusters, whose tasks are processes that talk over loopback, and what
// other tests need to start such a process.
package clustertest
