// Package environ reads the environment as the host has it now.
package environ

import "os"

// Get returns the value of a variable. Go does not see a C host's later calls of setenv, so there the library replaces
// Get with C's getenv.
var Get = os.Getenv
