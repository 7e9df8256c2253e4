package main

import (
	"context"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type setResource struct{ base }

type setModel struct {
	ID    types.String `tfsdk:"id"`
	Rules []ruleModel  `tfsdk:"rule"`
}

type ruleModel struct {
	Name   types.String `tfsdk:"name"`
	Port   types.Int64  `tfsdk:"port"`
	Proto  types.String `tfsdk:"proto"`
	Weight types.Int64  `tfsdk:"weight"`
	RuleID types.String `tfsdk:"rule_id"`
}

func (setResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	rule := schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
		"name":    schema.StringAttribute{Required: true},
		"port":    schema.Int64Attribute{Required: true},
		"proto":   schema.StringAttribute{Optional: true, Computed: true},
		"weight":  schema.Int64Attribute{Optional: true, Computed: true},
		"rule_id": schema.StringAttribute{Computed: true},
	}}
	resp.Schema = schema.Schema{
		Attributes: map[string]schema.Attribute{"id": stableID()},
		Blocks:     map[string]schema.Block{"rule": schema.SetNestedBlock{NestedObject: rule}},
	}
}

// ModifyPlan fills the defaults. The schema's Default can't: inside a set it leaves
// rule_id null in the plan, and the engine then refuses the result.
func (setResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var configured types.Set
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("rule"), &configured)...)
	if resp.Diagnostics.HasError() || configured.IsUnknown() {
		return
	}
	var rules []ruleModel
	resp.Diagnostics.Append(configured.ElementsAs(ctx, &rules, false)...)
	for i := range rules {
		rule := &rules[i]
		if rule.Proto.IsNull() {
			rule.Proto = types.StringValue("tcp")
		}
		if rule.Weight.IsNull() {
			rule.Weight = types.Int64Value(100)
		}
		rule.RuleID = types.StringUnknown()
	}
	if !req.State.Raw.IsNull() {
		var prior setModel
		resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
		if maps.Equal(settings(prior.Rules), settings(rules)) {
			resp.Plan.Raw = req.State.Raw
			return
		}
	}
	resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("rule"), rules)...)
}

// settings is the part of the rules that users control, in no order.
func settings(rules []ruleModel) map[ruleModel]bool {
	set := make(map[ruleModel]bool, len(rules))
	for _, rule := range rules {
		rule.RuleID = types.StringNull()
		set[rule] = true
	}
	return set
}

func (setResource) apply(ctx context.Context, plan tfsdk.Plan, state *tfsdk.State) diag.Diagnostics {
	var model setModel
	if diags := plan.Get(ctx, &model); diags.HasError() {
		return diags
	}
	model.ID = types.StringValue("set")
	for i := range model.Rules {
		rule := &model.Rules[i]
		rule.RuleID = types.StringValue(fmt.Sprintf("%s:%d", rule.Name.ValueString(), rule.Port.ValueInt64()))
	}
	return state.Set(ctx, &model)
}

func (r setResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(r.apply(ctx, req.Plan, &resp.State)...)
}

func (r setResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics.Append(r.apply(ctx, req.Plan, &resp.State)...)
}
