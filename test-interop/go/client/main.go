// Plays a script with the Go SDK's client. Job and Transcript in ../../script.ts are its input and output.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type object = map[string]any

var job struct {
	Target struct {
		URL     string
		Command []string
		Env     map[string]string
	}
	Extensions object
	Answers    struct {
		Elicit *mcp.ElicitResult        `json:"elicitation/create"`
		Sample *mcp.CreateMessageResult `json:"sampling/createMessage"`
		Roots  mcp.ListRootsResult      `json:"roots/list"`
	}
	Steps []struct {
		Method string
		Params json.RawMessage
	}
}

var (
	heard     = []object{}
	heardLock sync.Mutex
)

func hear(method string, params any) {
	heardLock.Lock()
	defer heardLock.Unlock()
	heard = append(heard, object{"method": method, "params": params})
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// step adapts one of the session's typed methods to a step's JSON.
func step[P, R any](send func(context.Context, *P) (R, error)) func(json.RawMessage) object {
	return func(raw json.RawMessage) object {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		params := new(P)
		check(json.Unmarshal(raw, params))
		result, err := send(ctx, params)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
			return object{"error": refusal}
		} else if err != nil {
			return object{"error": object{"message": err.Error()}}
		}
		return object{"result": result}
	}
}

func askForLogs(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if params, ok := request.GetParams().(*mcp.CallToolParams); ok {
			params.Meta["io.modelcontextprotocol/logLevel"] = "info"
		}
		return next(ctx, method, request)
	}
}

func transport() mcp.Transport {
	if job.Target.URL != "" {
		return &mcp.StreamableClientTransport{Endpoint: job.Target.URL}
	}
	command := exec.Command(job.Target.Command[0], job.Target.Command[1:]...)
	command.Env = os.Environ()
	for name, value := range job.Target.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	return &mcp.CommandTransport{Command: command}
}

func main() {
	check(json.Unmarshal([]byte(os.Args[1]), &job))
	client := mcp.NewClient(&mcp.Implementation{Name: "interop", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Extensions: job.Extensions, RootsV2: &mcp.RootCapabilities{ListChanged: true}},
		ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			hear("elicitation/create", request.Params)
			return job.Answers.Elicit, nil
		},
		CreateMessageHandler: func(_ context.Context, request *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			hear("sampling/createMessage", request.Params)
			return job.Answers.Sample, nil
		},
		LoggingMessageHandler: func(_ context.Context, request *mcp.LoggingMessageRequest) {
			hear("notifications/message", request.Params)
		},
		ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
			hear("notifications/progress", request.Params)
		},
	})
	client.AddRoots(job.Answers.Roots.Roots...)
	session, err := client.Connect(context.Background(), transport(), nil)
	check(err)
	hello := session.InitializeResult()
	if hello.ProtocolVersion >= "2026-07-28" {
		client.AddSendingMiddleware(askForLogs)
	} else if hello.Capabilities.Logging != nil {
		check(session.SetLoggingLevel(context.Background(), &mcp.SetLoggingLevelParams{Level: "info"}))
	}

	methods := map[string]func(json.RawMessage) object{
		"tools/list":               step(session.ListTools),
		"prompts/list":             step(session.ListPrompts),
		"resources/list":           step(session.ListResources),
		"resources/templates/list": step(session.ListResourceTemplates),
		"tools/call":               step(session.CallTool),
		"prompts/get":              step(session.GetPrompt),
		"resources/read":           step(session.ReadResource),
		"completion/complete":      step(session.Complete),
	}
	var outcomes []object
	for _, next := range job.Steps {
		outcomes = append(outcomes, methods[next.Method](next.Params))
	}
	// Closing waits for the handlers. How the server then exits is not compared.
	_ = session.Close()
	check(json.NewEncoder(os.Stdout).Encode(object{
		"revision":     hello.ProtocolVersion,
		"capabilities": hello.Capabilities,
		"instructions": hello.Instructions,
		"outcomes":     outcomes,
		"heard":        heard,
	}))
}
