package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	rpcstatus "google.golang.org/grpc/status"

	"libtfgo/cmd/tfgo/internal/serve/restjson"
	"libtfgo/cmd/tfgo/internal/serve/servable"
	"libtfgo/internal/text"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/wire"
)

const jsonType = "application/json"

// httpCodes are TensorFlow Serving's. Any other error is 500.
var httpCodes = map[status.Code]int{
	status.Cancelled:          499,
	status.InvalidArgument:    http.StatusBadRequest,
	status.FailedPrecondition: http.StatusBadRequest,
	status.OutOfRange:         http.StatusBadRequest,
	status.Unauthenticated:    http.StatusUnauthorized,
	status.PermissionDenied:   http.StatusForbidden,
	status.NotFound:           http.StatusNotFound,
	status.AlreadyExists:      http.StatusConflict,
	status.Aborted:            http.StatusConflict,
	status.ResourceExhausted:  http.StatusTooManyRequests,
	status.Unimplemented:      http.StatusNotImplemented,
	status.Unavailable:        http.StatusServiceUnavailable,
	status.DeadlineExceeded:   http.StatusGatewayTimeout,
}

func (s *Server) serveREST(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == MetricsPath {
		page, err := s.exporter.Text()
		reply(w, "text/plain; version=0.0.4; charset=utf-8", page, err)
		return
	}
	var body []byte
	to, err := routeOf(r)
	if err == nil {
		err = s.handle("rest", to.method, func(c *call) (err error) {
			body, err = c.answerREST(r, to)
			return err
		})
	}
	reply(w, jsonType, body, err)
}

func (c *call) answerREST(r *http.Request, to route) (_ []byte, err error) {
	defer status.Catch(&err)
	switch to.method {
	case "status":
		return restjson.Status(status.Must(c.server.catalog.Status(to.spec)))
	case "metadata":
		return restjson.Metadata(status.Must(c.version(to.spec)).Describe())
	}
	body := status.Must(c.readBody(r)) // It comes first, so that a slow client keeps no old version loaded.
	version := status.Must(c.version(to.spec))
	if to.method == "predict" {
		return restjson.Predict(r.Context(), version, body)
	}
	return c.answerExamples(r.Context(), version, to, body)
}

func (c *call) answerExamples(ctx context.Context, v *servable.Version, to route, body string) (_ []byte, err error) {
	defer status.Catch(&err)
	signature, input, err := restjson.ReadExamples(body)
	if err != nil {
		return nil, err
	}
	to.spec.SignatureName = signature
	classify := &servingpb.ClassificationRequest{ModelSpec: to.spec, Input: input}
	status.Check(c.hold(servable.Expanded(classify)))
	if to.method == "classify" {
		return restjson.Classes(status.Must(v.Classify(ctx, classify)).Result)
	}
	regress := &servingpb.RegressionRequest{ModelSpec: to.spec, Input: input}
	return restjson.Regressions(status.Must(v.Regress(ctx, regress)).Result), nil
}

// reply sends the body or, if there is one, the error.
func reply(w http.ResponseWriter, contentType string, body []byte, err error) {
	code := http.StatusOK
	if err != nil {
		code, contentType, body = httpCodeOf(err), jsonType, errorBody(err)
	}
	header := w.Header()
	header["Content-Type"] = []string{contentType}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	header["X-Content-Type-Options"] = []string{"nosniff"}
	// If the deadline or the write fails, the client has gone.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTime))
	w.WriteHeader(code)
	_, _ = w.Write(body)
}

func httpCodeOf(err error) int {
	if errors.Is(err, errTooLarge) {
		return http.StatusRequestEntityTooLarge
	}
	if code, found := httpCodes[status.CodeOf(err)]; found {
		return code
	}
	return http.StatusInternalServerError
}

// errorBody has the message that gRPC would send, which is cut short if it is long.
func errorBody(err error) []byte {
	message, _ := text.JSON(rpcstatus.Convert(wire.ToRPC(err)).Message()) // Any string can be written.
	return fmt.Appendf(nil, "{\"error\": %s}\n", message)
}
