// A server on mcp-go. It serves HTTP when it is given a port, and stdio otherwise.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

type terms struct {
	A int `json:"a"`
	B int `json:"b"`
}

type sum struct {
	Sum int `json:"sum"`
}

type completer struct{}

func (completer) CompletePromptArgument(_ context.Context, _ string, argument mcp.CompleteArgument, _ mcp.CompleteContext) (*mcp.Completion, error) {
	return &mcp.Completion{Values: []string{argument.Value + "da"}}, nil
}

var (
	notes = server.NewMCPServer("mcpgo", "1", server.WithInstructions("Ask before you greet."), server.WithLogging(),
		server.WithElicitation(), server.WithRoots(), server.WithCompletions(), server.WithPromptCompletionProvider(completer{}))
	who = mcp.ElicitationParams{Message: "Who are you?", RequestedSchema: map[string]any{
		"type": "object", "properties": map[string]any{"name": map[string]any{"type": "string"}},
	}}
)

func asking[T any](name string, question *server.InputRequestBuilder, answerIn func(mcp.InputResponses, string) *T) {
	notes.AddTool(mcp.NewTool(name), func(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if answer := answerIn(request.Params.InputResponses, "answer"); answer != nil {
			return mcp.NewToolResultJSON(answer)
		}
		return question.ToolResult(), nil
	})
}

func read(_ context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: request.Params.URI, Text: "A note"}}, nil
}

func main() {
	notes.EnableSampling()
	add := mcp.NewTool("add", mcp.WithDescription("Adds two numbers."), mcp.WithInputSchema[terms](), mcp.WithOutputSchema[sum]())
	notes.AddTool(add, mcp.NewStructuredToolHandler(func(_ context.Context, _ mcp.CallToolRequest, in terms) (sum, error) {
		return sum{in.A + in.B}, nil
	}))
	notes.AddTool(mcp.NewTool("fail"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return nil, errors.New("the printer is on fire")
	})
	notes.AddTool(mcp.NewTool("work"), func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var err error
		for step := 1; step <= 2; step++ {
			progress := map[string]any{"progressToken": request.Params.Meta.ProgressToken, "progress": step, "total": 2}
			line := mcp.NewLoggingMessageNotification(mcp.LoggingLevelError, "work", fmt.Sprint("Did step ", step))
			err = errors.Join(err, notes.SendNotificationToClient(ctx, "notifications/progress", progress), notes.SendLogMessageToClient(ctx, line))
		}
		return mcp.NewToolResultText("Done"), err
	})
	notes.AddTool(mcp.NewTool("show"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{
			mcp.NewImageContent("iVBORw==", "image/png"),
			mcp.NewResourceLink("notes://first", "note", "", "text/plain"),
			mcp.NewResourceLink("https://example.com/page", "page", "", "text/html"),
		}}, nil
	})
	notes.AddTool(mcp.NewTool("ask_midway"), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		answer, err := notes.RequestElicitation(ctx, mcp.ElicitationRequest{Params: who})
		if err != nil {
			return nil, err
		}
		return mcp.NewToolResultJSON(answer)
	})
	word := mcp.CreateMessageParams{MaxTokens: 9, Messages: []mcp.SamplingMessage{{Role: mcp.RoleUser, Content: mcp.NewTextContent("Say a word.")}}}
	asking("ask", server.NewInputRequestBuilder("").Elicit("answer", who), server.ElicitationResponse)
	asking("sample", server.NewInputRequestBuilder("").Sample("answer", word), server.SamplingResponse)
	asking("roots", server.NewInputRequestBuilder("").Roots("answer"), server.RootsResponse)
	notes.AddResource(mcp.NewResource("notes://first", "first"), read)
	notes.AddResourceTemplate(mcp.NewResourceTemplate("notes://topic/{topic}", "note"), read)
	notes.AddPrompt(mcp.NewPrompt("greet", mcp.WithArgument("name")), func(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		text := mcp.NewTextContent("Greet " + request.Params.Arguments["name"])
		return mcp.NewGetPromptResult("", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, text)}), nil
	})

	if len(os.Args) > 1 {
		log.Fatal(server.NewStreamableHTTPServer(notes).Start("127.0.0.1:" + os.Args[1]))
	}
	if err := server.ServeStdio(notes); err != nil {
		log.Fatal(err)
	}
}
