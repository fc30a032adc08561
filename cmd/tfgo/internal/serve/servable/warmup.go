package servable

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/proto"

	"libtfgo/internal/limits"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/records"
	"libtfgo/runtime/base/status"
)

// WarmupFile is where a SavedModel keeps the requests that are run before it serves.
const WarmupFile = "assets.extra/tf_serving_warmup_requests"

// warmUp runs the model's warm-up requests, if it has any. They must all succeed.
func (v *Version) warmUp(ctx context.Context) error {
	if !v.model.Stored.IsSavedModel {
		return nil
	}
	path := filepath.Join(v.model.Stored.Path, WarmupFile)
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil && !info.Mode().IsRegular() { // To open a pipe would wait for ever.
		return status.Invalidf("%s is not a plain file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader := records.NewReader(file, path)
	for number := 1; ; number++ {
		record, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case number > limits.WarmupRecords:
			return status.Invalidf("%s has more than %d records, which is the limit", path, limits.WarmupRecords)
		}
		if err := v.replay(ctx, record); err != nil {
			return fmt.Errorf("record %d of %s: %w", number, path, err)
		}
	}
}

func (v *Version) replay(ctx context.Context, record []byte) (err error) {
	log := new(servingpb.PredictionLog)
	if err := proto.Unmarshal(record, log); err != nil {
		return status.Invalidf("it is not a PredictionLog: %v", err)
	}
	switch log := log.GetLogType().(type) {
	case *servingpb.PredictionLog_PredictLog:
		_, err = v.Predict(ctx, log.PredictLog.GetRequest())
	case *servingpb.PredictionLog_ClassifyLog:
		_, err = v.Classify(ctx, log.ClassifyLog.GetRequest())
	case *servingpb.PredictionLog_RegressLog:
		_, err = v.Regress(ctx, log.RegressLog.GetRequest())
	case *servingpb.PredictionLog_MultiInferenceLog:
		_, err = v.MultiInference(ctx, log.MultiInferenceLog.GetRequest())
	default:
		err = status.Unimplementedf("it has no predict_log, classify_log, regress_log or multi_inference_log")
	}
	return err
}
