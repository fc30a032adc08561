// Package layer runs several ops as one, while their data is in registers or in the cache.
package layer
