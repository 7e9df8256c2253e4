package main

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

const (
	wideTypes      = 1500
	wideAttributes = 60
)

type wideResource struct {
	base
	// Formatted once for all types: a real provider has its names as literals.
	names []string
}

func wideResources() []func() resource.Resource {
	names := make([]string, wideAttributes-1)
	for i := range names {
		names[i] = fmt.Sprintf("attr_%02d", i)
	}
	resources := make([]func() resource.Resource, wideTypes)
	for i := range resources {
		wide := wideResource{base{fmt.Sprintf("bench_wide_%04d", i)}, names}
		resources[i] = func() resource.Resource { return wide }
	}
	return resources
}

func (r wideResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := make(map[string]schema.Attribute, wideAttributes)
	attributes["id"] = stableID()
	for i, name := range r.names {
		switch i % 6 {
		case 0, 1:
			attributes[name] = schema.StringAttribute{Optional: true}
		case 2:
			attributes[name] = schema.Int64Attribute{Optional: true}
		case 3:
			attributes[name] = schema.BoolAttribute{Optional: true}
		case 4:
			attributes[name] = schema.ListAttribute{Optional: true, ElementType: types.StringType}
		case 5:
			attributes[name] = schema.MapAttribute{Optional: true, ElementType: types.StringType}
		}
	}
	resp.Schema = schema.Schema{Attributes: attributes}
}

func (r wideResource) apply(ctx context.Context, plan tfsdk.Plan, state *tfsdk.State) diag.Diagnostics {
	state.Raw = plan.Raw
	return state.SetAttribute(ctx, path.Root("id"), r.typeName)
}

func (r wideResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(r.apply(ctx, req.Plan, &resp.State)...)
}

func (r wideResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics.Append(r.apply(ctx, req.Plan, &resp.State)...)
}
