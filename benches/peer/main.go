// The provider that terrashim's benchmarks compare against: terraform-plugin-framework,
// used as its documentation advises, with handlers that do no work.
package main

import (
	"context"
	"log"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
)

func main() {
	newProvider := func() provider.Provider {
		return benchProvider{wide: os.Getenv("BENCH_WIDE") == "1"}
	}
	options := providerserver.ServeOpts{Address: "example.com/bench/bench", ProtocolVersion: 6}
	if err := providerserver.Serve(context.Background(), newProvider, options); err != nil {
		log.Fatal(err)
	}
}

type benchProvider struct{ wide bool }

func (benchProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "bench"
}

func (benchProvider) Schema(context.Context, provider.SchemaRequest, *provider.SchemaResponse) {}

func (benchProvider) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {
}

func (benchProvider) DataSources(context.Context) []func() datasource.DataSource { return nil }

func (p benchProvider) Resources(context.Context) []func() resource.Resource {
	if p.wide {
		return wideResources()
	}
	return []func() resource.Resource{
		func() resource.Resource { return smallResource{base{"bench_small"}} },
		func() resource.Resource { return setResource{base{"bench_set"}} },
		func() resource.Resource { return mapResource{base{"bench_map"}} },
	}
}

// base is what all the resources share. The framework starts a read's response
// from the prior state, and removes the state after a delete.
type base struct{ typeName string }

func (b base) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = b.typeName
}

func (base) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (base) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

func stableID() schema.StringAttribute {
	return schema.StringAttribute{
		Computed:      true,
		PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()},
	}
}
