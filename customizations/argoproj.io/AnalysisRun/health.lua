-- Follows Argo Rollouts v1.9.1, pkg/apis/rollouts/v1alpha1/analysis_types.go: the phase, and the metrics behind it.

local status = obj.status or {}
local phase = status.phase or "Pending"

local metrics = {}
for _, metric in ipairs(status.metricResults or {}) do
  if metric.phase == phase then
    metrics[#metrics + 1] = metric.name
  end
end
local words = status.message or (metrics[1] and "metric " .. table.concat(metrics, ", "))

local outcomes = { Successful = "Healthy", Failed = "Degraded", Error = "Degraded", Inconclusive = "Unknown" }
local health = outcomes[phase] or "Progressing"
local message = "its phase is " .. phase .. (words and ": " .. words or "")
return { status = health, reason = phase, message = message, terminal = health == "Degraded" }
