package serve

import (
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/types/known/wrapperspb"

	"libtfgo/internal/text"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
)

// MetricsPath is where configurations of TensorFlow Serving usually put the metrics.
const MetricsPath = "/monitoring/prometheus/metrics"

// modelPath matches a model's name, its version, its label, and what is asked of it.
var modelPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`^(?i)/v1/models/([^/:]+)(?:/versions/(\d+)|/labels/([^/:]+))?(/metadata|:predict|:classify|:regress)?$`)
})

// route is what the path of a request says.
type route struct {
	spec *servingpb.ModelSpec
	// method is status, metadata, predict, classify or regress.
	method string
}

// ModelPath returns the path of a model's status, to which the other paths add.
func ModelPath(name string) string {
	return "/v1/models/" + strings.ReplaceAll(url.PathEscape(name), ":", "%3A")
}

func routeOf(r *http.Request) (route, error) {
	path := r.URL.EscapedPath()
	parts := modelPath().FindStringSubmatch(path)
	if parts == nil {
		code := status.NotFound
		if strings.HasPrefix(path, "/v1/") {
			code = status.InvalidArgument
		}
		return route{}, status.Errorf(code, "there is nothing at %s; a path is /v1/models/NAME, then perhaps "+
			"/versions/NUMBER or /labels/LABEL, then perhaps /metadata, :predict, :classify or :regress", text.Quote(path))
	}
	name, digits, label, ending := parts[1], parts[2], parts[3], parts[4]
	to := route{spec: &servingpb.ModelSpec{Name: unescape(name)}, method: "status"}
	if ending != "" {
		to.method = strings.ToLower(ending[1:])
	}
	verb := http.MethodGet
	if strings.HasPrefix(ending, ":") {
		verb = http.MethodPost
	}
	if r.Method != verb && (r.Method != http.MethodHead || verb != http.MethodGet) {
		return route{}, status.Invalidf("%s needs %s, not %s", text.Quote(path), verb, r.Method)
	}
	switch {
	case label != "":
		to.spec.VersionChoice = &servingpb.ModelSpec_VersionLabel{VersionLabel: unescape(label)}
	case digits != "":
		number, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return route{}, status.Invalidf("the version %s is too large", text.Quote(digits))
		}
		to.spec.VersionChoice = &servingpb.ModelSpec_Version{Version: wrapperspb.Int64(number)}
	}
	return to, nil
}

func unescape(part string) string {
	plain, _ := url.PathUnescape(part) // Package http has refused a bad escape.
	return plain
}
