-- Reads Gloo Edge's status: one report for each installation under `statuses`, or a single one in older releases.

local status = obj.status or {}
local reporting = {
  ["enterprise.gloo.solo.io"] = { AuthConfig = true },
  ["gateway.solo.io"] = {
    Gateway = true,
    MatchableHttpGateway = true,
    MatchableTcpGateway = true,
    RouteOption = true,
    RouteTable = true,
    VirtualHostOption = true,
    VirtualService = true,
  },
  ["gloo.solo.io"] = { Proxy = true, Settings = true, Upstream = true, UpstreamGroup = true },
}
if not (reporting[obj.apiVersion:match("^[^/]*")] or {})[obj.kind] then
  return { status = "Healthy", defer = true }
end

-- A state is a protobuf enum, written by name or by number. Pending is zero, so it may be left out.
local names = { [0] = "Pending", "Accepted", "Rejected", "Warning" }
local reports = {}
local function note(report)
  local state = names[report.state or 0] or report.state
  local words, earlier = report.reason or "", reports[state] or ""
  reports[state] = words > earlier and words or earlier -- the same one, whatever the order of the reports
end
for _, report in pairs(status.statuses or {}) do
  note(report)
end
if next(reports) == nil and (status.state or status.reportedBy) then
  note(status)
end

local worstFirst = {
  { "Rejected", "Degraded", "rejected by Gloo" },
  { "Warning", "Degraded", "Gloo warns about it" },
  { "Pending", "Suspended", "not validated by Gloo yet" }, -- as in Argo CD; it holds a wave all the same
  { "Accepted", "Healthy", "accepted by Gloo" },
}
for _, meaning in ipairs(worstFirst) do
  local words = reports[meaning[1]]
  if words then
    return { status = meaning[2], reason = meaning[1], message = meaning[3] .. (words ~= "" and ": " .. words or "") }
  end
end
-- Gloo reads its Settings without always reporting on them.
return { status = "Progressing", reason = "AwaitingStatus", message = "waiting for Gloo to report", blocking = obj.kind ~= "Settings" }
