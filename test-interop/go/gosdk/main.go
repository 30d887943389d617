// A server on the official Go SDK. It serves HTTP when it is given a port, and stdio otherwise.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type terms struct {
	A int `json:"a"`
	B int `json:"b"`
}

type sum struct {
	Sum int `json:"sum"`
}

var (
	server = mcp.NewServer(&mcp.Implementation{Name: "gosdk", Version: "1"}, &mcp.ServerOptions{
		Instructions: "Ask before you greet.",
		CompletionHandler: func(_ context.Context, request *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			values := []string{request.Params.Argument.Value + "da"}
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: values}}, nil
		},
	})
	who = &mcp.ElicitParams{Message: "Who are you?", RequestedSchema: map[string]any{
		"type": "object", "properties": map[string]any{"name": map[string]any{"type": "string"}},
	}}
)

func tool(name string, run func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, any, error)) {
	mcp.AddTool(server, &mcp.Tool{Name: name}, func(ctx context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		return run(ctx, request)
	})
}

func asking(name string, question mcp.InputRequest) {
	tool(name, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, any, error) {
		if answer, ok := request.Params.InputResponses["answer"]; ok {
			return nil, answer, nil
		}
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"answer": question}}, nil, nil
	})
}

func read(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: request.Params.URI, Text: "A note"}}}, nil
}

func main() {
	mcp.AddTool(server, &mcp.Tool{Name: "add", Description: "Adds two numbers."}, func(_ context.Context, _ *mcp.CallToolRequest, in terms) (*mcp.CallToolResult, sum, error) {
		return nil, sum{in.A + in.B}, nil
	})
	tool("fail", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, any, error) {
		return nil, nil, errors.New("the printer is on fire")
	})
	tool("work", func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, any, error) {
		var err error
		for _, step := range []float64{1, 2} {
			progress := &mcp.ProgressNotificationParams{ProgressToken: request.Params.GetProgressToken(), Progress: step, Total: 2}
			line := &mcp.LoggingMessageParams{Level: "info", Data: fmt.Sprint("Did step ", step)}
			err = errors.Join(err, request.Session.NotifyProgress(ctx, progress), request.Session.Log(ctx, line))
		}
		return nil, map[string]bool{"done": true}, err
	})
	tool("show", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{
			&mcp.ImageContent{Data: []byte("\x89PNG"), MIMEType: "image/png"},
			&mcp.ResourceLink{Name: "note", URI: "notes://first"},
			&mcp.ResourceLink{Name: "page", URI: "https://example.com/page"},
		}}, nil, nil
	})
	tool("ask_midway", func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, any, error) {
		answer, err := request.Session.Elicit(ctx, who)
		return nil, answer, err
	})
	asking("ask", who)
	asking("roots", &mcp.ListRootsParams{})
	asking("sample", &mcp.CreateMessageParams{MaxTokens: 9, Messages: []*mcp.SamplingMessage{
		{Role: "user", Content: &mcp.TextContent{Text: "Say a word."}},
	}})
	server.AddResource(&mcp.Resource{Name: "first", URI: "notes://first"}, read)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "note", URITemplate: "notes://topic/{topic}"}, read)
	greet := &mcp.Prompt{Name: "greet", Arguments: []*mcp.PromptArgument{{Name: "name", Required: true}}}
	server.AddPrompt(greet, func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		text := &mcp.TextContent{Text: "Greet " + request.Params.Arguments["name"]}
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: text}}}, nil
	})

	if len(os.Args) > 1 {
		handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
		log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], handler))
	}
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
