// Does to the objects on standard input what Flux's kustomize-controller does, with the same libraries.
//
//	flux apply|wait|prune KUSTOMIZATION
//
// It prints a line for each object that it applied or pruned, such as "Service/cortex/agentgateway unchanged".
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const group, namespace = "kustomize.toolkit.fluxcd.io", "flux-system"

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	verb, name := os.Args[1], os.Args[2]
	config := must(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG")))
	config.QPS = -1
	cluster := must(client.New(config, client.Options{}))
	poller := polling.NewStatusPoller(cluster, cluster.RESTMapper(), polling.Options{})
	manager := ssa.NewResourceManager(cluster, poller, ssa.Owner{Field: "kustomize-controller", Group: group})

	objects := must(utils.ReadObjects(os.Stdin))
	manager.SetOwnerLabels(objects, name, namespace)
	check(normalize.UnstructuredList(objects))

	switch verb {
	case "apply":
		fmt.Println(must(manager.ApplyAllStaged(context.Background(), objects, ssa.DefaultApplyOptions())))
	case "wait":
		check(manager.Wait(objects, ssa.WaitOptions{Interval: time.Second, Timeout: 5 * time.Minute, FailFast: true}))
	case "prune":
		options := ssa.DefaultDeleteOptions()
		options.Inclusions = manager.GetOwnerLabels(name, namespace)
		options.Exclusions = map[string]string{group + "/prune": "disabled"}
		fmt.Println(must(manager.DeleteAll(context.Background(), objects, options)))
	default:
		log.Fatalf("%q is not apply, wait or prune", verb)
	}
}
