-- Reads SubscriptionStatus of OLM's operators.coreos.com/v1alpha1: the conditions, state and installedCSV.

local status = obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type or ""] = condition
end

local function is(name, value)
  return conditions[name] ~= nil and conditions[name].status == value
end

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

for _, failure in ipairs({
  { "ResolutionFailed", "no operator satisfies it" },
  { "BundleUnpackFailed", "its bundle cannot be unpacked" },
  { "InstallPlanFailed", "its install plan failed" },
  { "CatalogSourcesUnhealthy", "a catalog is unhealthy" },
}) do
  if is(failure[1], "True") then
    return verdict("Degraded", failure[1], failure[2], conditions[failure[1]])
  end
end
if status.state == "UpgradeFailed" then
  return verdict("Degraded", "UpgradeFailed", "the upgrade to " .. (status.currentCSV or "a new version") .. " failed")
end

local installed = status.installedCSV ~= "" and status.installedCSV
if is("InstallPlanPending", "True") then
  local plan = "install plan " .. ((status.installPlanRef or {}).name or "")
  if conditions.InstallPlanPending.reason ~= "RequiresApproval" then
    return verdict("Progressing", "Installing", "waiting for " .. plan, conditions.InstallPlanPending)
  end
  -- Manual approval is how a version is pinned, so an upgrade on offer is the normal state.
  if installed then
    return verdict("Healthy", "UpgradeAvailable", installed .. " is installed; an upgrade awaits approval of " .. plan)
  end
  return verdict("Progressing", "RequiresApproval", "waiting for someone to approve " .. plan)
end

if installed and status.state == "AtLatestKnown" then
  return verdict("Healthy", "Installed", installed .. " is installed")
end
-- Old install plans are cleaned up, so a missing one matters only before the install is done.
if is("InstallPlanMissing", "True") then
  return verdict("Degraded", "InstallPlanMissing", "its install plan is gone", conditions.InstallPlanMissing)
end
local unpacking = is("BundleUnpacking", "True") and conditions.BundleUnpacking or nil
local message = "waiting for OLM to install " .. (status.currentCSV or "the operator")
return verdict("Progressing", "Installing", message, unpacking)
