// What a dashboard's JSON may hold, put together from Grafana's own types.
import type * as grafana from "@grafana/schema";
import type * as bargauge from "panels/bargauge/panelcfg/x/BarGaugePanelCfg_types.gen";
import type * as stat from "panels/stat/panelcfg/x/StatPanelCfg_types.gen";
import type * as timeline from "panels/statetimeline/panelcfg/x/StateTimelinePanelCfg_types.gen";
import type * as series from "panels/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen";

// JSON has an enum's value, not its member.
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;

type Override<Custom> = {
  matcher: grafana.MatcherConfig;
  properties: {
    [K in keyof Custom & string]: { id: `custom.${K}`; value: Custom[K] };
  }[keyof Custom & string][];
};

// The package has no types for Prometheus's own fields.
type Query = grafana.DataQuery & { expr: string; legendFormat: string; instant: boolean; range: boolean };

// Grafana gives an option that is left out its default.
type Panel<Type, Options, Custom = never> = Omit<grafana.Panel, "type" | "options" | "fieldConfig" | "targets"> & {
  type: Type;
  options: Partial<Options>;
  targets: Query[];
  fieldConfig: {
    defaults: Omit<grafana.FieldConfig, "custom"> & { custom?: Custom };
    overrides: Override<Custom>[];
  };
};

export type Dashboard = Json<
  Omit<grafana.Dashboard, "panels"> & {
    panels: (
      | grafana.RowPanel
      | Panel<"bargauge", bargauge.Options>
      | Panel<"stat", stat.Options>
      | Panel<"state-timeline", timeline.Options, timeline.FieldConfig>
      | Panel<"timeseries", series.Options, series.FieldConfig>
    )[];
  }
>;
