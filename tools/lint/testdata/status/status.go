// Package status has the functions that the rule on errors knows by name.
package status

// Throw unwinds.
func Throw(err error) { panic(err) }

// Catch ends the unwinding.
func Catch(err *error) { *err, _ = recover().(error) }

// Try catches what body throws.
func Try(body func()) (err error) {
	defer Catch(&err)
	body()
	return nil
}
