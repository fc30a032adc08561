package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/cmd/tfgo/internal/serve/batch"
	"libtfgo/cmd/tfgo/internal/serve/catalog"
	"libtfgo/internal/limits"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/run/model"
)

// Ports as the flags give them. As in TensorFlow Serving, 0 turns one off.
const usualGRPCPort, usualRESTPort, noPort, freePort = "8500", "8501", "0", "auto"

// usualModelName is TensorFlow Serving's.
const usualModelName = "default"

type serveFlags struct {
	name, basePath, configFile  string
	address, grpcPort, restPort string
	pollSeconds                 int
	enableBatching              bool
	batchingFile                string
	settings                    model.Settings
	allowFiles                  bool
	requestBytes                int64
	metrics                     string
	tls                         wire.TLSFiles
}

func newServeCommand() *cobra.Command {
	f := serveFlags{grpcPort: usualGRPCPort, pollSeconds: 1, requestBytes: limits.RequestBytes}
	command := &cobra.Command{
		Use:   "serve [MODEL]",
		Short: "Serve models over TensorFlow Serving's REST and gRPC APIs",
		Long: `Serve models over TensorFlow Serving's REST and gRPC APIs, until SIGTERM or SIGINT.

MODEL is one model, or a folder of numbered versions. A new version takes over once it has loaded and warmed up.
The flags with underscores are TensorFlow Serving's.

The server listens on loopback unless --address says otherwise. Whoever can reach it can run its models; on a network
that others share, use TLS.`,
		Example: `  tfgo serve my_model
  tfgo serve --model_name=mnist --model_base_path=/models/mnist --rest_api_port=8501 --address 0.0.0.0
  tfgo serve --model_config_file=models.config --enable_batching --batching_parameters_file=batching.config`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.serve,
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.name, "model_name", "", "the model's `name` in requests (default: that of MODEL, or else default)")
	pathFlag(command, &f.basePath, "model_base_path", "", "the `folder` of numbered versions, in place of MODEL")
	pathFlag(command, &f.configFile, "model_config_file", "",
		"a `file` that lists several models, with their version policies and labels")
	portFlag(command, &f.grpcPort, "port", "gRPC", usualGRPCPort)
	portFlag(command, &f.restPort, "rest_api_port", "REST", usualRESTPort+" with MODEL, or else none")
	flags.StringVar(&f.address, "address", "127.0.0.1", "the `host` to listen on; 0.0.0.0 is every interface")
	countFlag(command, &f.pollSeconds, "file_system_poll_wait_seconds", 0, math.MaxInt32,
		"the `seconds` between two looks for new versions, or 0 to look once")
	flags.BoolVar(&f.enableBatching, "enable_batching", false, "run requests of like shapes together")
	pathFlag(command, &f.batchingFile, "batching_parameters_file", "", "a `file` with the size and time limit of a batch")
	speedFlags(command, &f.settings.Threads, &f.settings.Precision)
	flags.StringSliceVar(&f.settings.Tags, "tags", nil, "the `tags` of the graph, with commas between (default: serve)")
	flags.BoolVar(&f.allowFiles, "allow-files", false, "let a model use files outside its own folder")
	flags.Func("max-request-bytes", "the `size` of the largest request (default 64M)", func(size string) (err error) {
		f.requestBytes, err = limits.ParseBytes(size)
		f.requestBytes = min(f.requestBytes, limits.MessageBytes)
		return err
	})
	serverFlags(command, &f.metrics, &f.tls)
	return command
}

func portFlag(command *cobra.Command, target *string, name, api, otherwise string) {
	usage := fmt.Sprintf("the `port` for %s: 0 for none, or auto for a free one (default: %s)", api, otherwise)
	command.Flags().Func(name, usage, func(port string) error {
		number, err := strconv.ParseUint(port, 10, 16)
		switch {
		case port == freePort:
			*target = port
		case err == nil:
			*target = strconv.FormatUint(number, 10)
		default:
			return errors.New("it must be a number up to 65535, or auto; a host goes in --address")
		}
		return nil
	})
}

// sources returns the models to serve.
func (f *serveFlags) sources(args []string, c *console) ([]catalog.Source, error) {
	source := catalog.Source{Name: cmp.Or(f.name, usualModelName), Path: f.basePath, Latest: 1, MayBeEmpty: true}
	switch {
	case len(args) > 0 && (f.basePath != "" || f.configFile != ""):
		return nil, usagef("give only one of MODEL, --model_base_path and --model_config_file")
	case len(args) > 0:
		path, err := fileio.Path(args[0])
		if err != nil {
			return nil, err
		}
		name, _ := catalog.Identify(path)
		source = catalog.Source{Name: cmp.Or(f.name, name, usualModelName), Path: path, Latest: 1}
	case f.configFile != "":
		if f.name != "" || f.basePath != "" { // TensorFlow Serving's container image always passes these two.
			c.warn("note: --model_config_file takes the place of --model_name and --model_base_path")
		}
		return readSettings(f.configFile, new(servingpb.ModelServerConfig), catalog.Sources)
	case f.basePath == "":
		return nil, usagef("serve needs %s, --model_base_path or --model_config_file", aModel)
	}
	source.Name = strings.ToValidUTF8(source.Name, "_")
	return []catalog.Source{source}, nil
}

// batching returns nil unless batching is asked for.
func (f *serveFlags) batching(c *console) (*batch.Options, error) {
	switch {
	case f.enableBatching && f.batchingFile != "":
		return readSettings(f.batchingFile, new(servingpb.BatchingParameters), batch.NewOptions)
	case f.enableBatching:
		return batch.NewOptions(nil)
	case f.batchingFile != "":
		c.warn("note: --batching_parameters_file does nothing without --enable_batching")
	}
	return nil, nil
}

// readSettings reads a message in text form, and returns what check makes of it.
func readSettings[M proto.Message, T any](path string, message M, check func(M) (T, error)) (settings T, err error) {
	contents, err := os.ReadFile(path)
	if err != nil {
		return settings, err
	}
	err = messages.UnmarshalText(contents, message, prototext.UnmarshalOptions{})
	if err != nil {
		return settings, fmt.Errorf("%s is not a %s in the text form of protocol buffers, in UTF-8: %w",
			path, proto.MessageName(message).Name(), err)
	}
	settings, err = check(message)
	if err != nil {
		return settings, fmt.Errorf("%s: %w", path, err)
	}
	return settings, nil
}
