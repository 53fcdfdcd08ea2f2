-- Reads ImageStreamStatus of image.openshift.io/v1: whether each tag that names an outside image has been imported.

local reports = {}
for _, report in ipairs((obj.status or {}).tags or {}) do
  reports[report.tag or ""] = report
end

local pending
for _, tag in ipairs((obj.spec or {}).tags or {}) do
  if (tag.from or {}).kind == "DockerImage" and not tag.reference then
    local name, wanted = tag.name or "", tag.generation or 0
    local report = reports[name] or {}
    for _, condition in ipairs(report.conditions or {}) do
      local current = (condition.generation or 0) >= wanted
      if condition.type == "ImportSuccess" and condition.status == "False" and current then
        local words = condition.message or condition.reason or "no cause given"
        return { status = "Degraded", reason = "ImportFailed", message = "cannot import tag " .. name .. ": " .. words }
      end
    end
    local newest = (report.items or {})[1]
    if not newest or (newest.generation or 0) < wanted then
      pending = pending or name
    end
  end
end

if pending then
  return { status = "Progressing", reason = "Importing", message = "waiting for the import of tag " .. pending }
end
return { status = "Healthy", reason = "Imported", message = "no import is outstanding" }
