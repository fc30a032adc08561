// Package environ reads the environment as the host has it now.
package environ

import "os"

// Get returns the value of a variable. In a C host, whose later setenv Go does not see, the library puts C's getenv here.
var Get = os.Getenv
