package main

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/float64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type smallResource struct{ base }

type smallModel struct {
	ID             types.String  `tfsdk:"id"`
	Etag           types.String  `tfsdk:"etag"`
	Name           types.String  `tfsdk:"name"`
	Image          types.String  `tfsdk:"image"`
	Description    types.String  `tfsdk:"description"`
	Owner          types.String  `tfsdk:"owner"`
	KMSKey         types.String  `tfsdk:"kms_key"`
	Region         types.String  `tfsdk:"region"`
	Tier           types.String  `tfsdk:"tier"`
	SizeGB         types.Int64   `tfsdk:"size_gb"`
	MaxConnections types.Int64   `tfsdk:"max_connections"`
	Port           types.Int64   `tfsdk:"port"`
	Replicas       types.Int64   `tfsdk:"replicas"`
	TimeoutSeconds types.Int64   `tfsdk:"timeout_seconds"`
	Encrypted      types.Bool    `tfsdk:"encrypted"`
	Enabled        types.Bool    `tfsdk:"enabled"`
	Public         types.Bool    `tfsdk:"public"`
	CPUShare       types.Float64 `tfsdk:"cpu_share"`
	Zones          types.List    `tfsdk:"zones"`
	Tags           types.Map     `tfsdk:"tags"`
}

func (smallResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{Attributes: map[string]schema.Attribute{
		"id":   stableID(),
		"etag": schema.StringAttribute{Computed: true},
		"name": schema.StringAttribute{
			Required:      true,
			PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()},
		},
		"image":           schema.StringAttribute{Required: true},
		"description":     schema.StringAttribute{Optional: true},
		"owner":           schema.StringAttribute{Optional: true},
		"kms_key":         schema.StringAttribute{Optional: true},
		"region":          schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString("eu-west")},
		"tier":            schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString("standard")},
		"size_gb":         schema.Int64Attribute{Required: true},
		"max_connections": schema.Int64Attribute{Optional: true},
		"port":            schema.Int64Attribute{Optional: true, Computed: true, Default: int64default.StaticInt64(443)},
		"replicas":        schema.Int64Attribute{Optional: true, Computed: true, Default: int64default.StaticInt64(1)},
		"timeout_seconds": schema.Int64Attribute{Optional: true, Computed: true, Default: int64default.StaticInt64(30)},
		"encrypted":       schema.BoolAttribute{Optional: true},
		"enabled":         schema.BoolAttribute{Optional: true, Computed: true, Default: booldefault.StaticBool(true)},
		"public":          schema.BoolAttribute{Optional: true, Computed: true, Default: booldefault.StaticBool(false)},
		"cpu_share":       schema.Float64Attribute{Optional: true, Computed: true, Default: float64default.StaticFloat64(0.5)},
		"zones":           schema.ListAttribute{Optional: true, ElementType: types.StringType},
		"tags":            schema.MapAttribute{Optional: true, ElementType: types.StringType},
	}}
}

func (smallResource) apply(ctx context.Context, plan tfsdk.Plan, state *tfsdk.State) diag.Diagnostics {
	var model smallModel
	if diags := plan.Get(ctx, &model); diags.HasError() {
		return diags
	}
	model.ID = types.StringValue("small-" + model.Name.ValueString())
	model.Etag = types.StringValue(fmt.Sprintf("%s:%d", model.Image.ValueString(), model.SizeGB.ValueInt64()))
	return state.Set(ctx, &model)
}

func (r smallResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(r.apply(ctx, req.Plan, &resp.State)...)
}

func (r smallResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics.Append(r.apply(ctx, req.Plan, &resp.State)...)
}
