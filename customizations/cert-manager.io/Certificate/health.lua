-- Follows cert-manager v1.21.1, pkg/controller/certificates/{readiness,trigger,issuing}: the Ready and Issuing
-- conditions, notAfter and the failed attempts.

-- Argo CD has no global os unless useOpenLibs is set.
local os = require("os")

local function text(value)
  return type(value) == "string" and value ~= "" and value or nil
end

local function verdict(status, reason, message, condition)
  local words = condition and (text(condition.message) or text(condition.reason))
  return { status = status, reason = reason, message = words and message .. ": " .. words or message }
end

local conditions, notAfter, attempts
if type(obj.status) == "table" then
  conditions, notAfter, attempts = obj.status.conditions, text(obj.status.notAfter), obj.status.failedIssuanceAttempts
end
local generation = type(obj.metadata) == "table" and obj.metadata.generation

local function outdated(condition)
  local observed = condition.observedGeneration
  return type(observed) == "number" and type(generation) == "number" and observed < generation
end

local ready, issuing
if type(conditions) == "table" then
  for _, condition in ipairs(conditions) do
    local kind = type(condition) == "table" and condition.type
    if kind == "Ready" then
      ready = condition
    elseif kind == "Issuing" then
      issuing = condition
    end
  end
end

if ready and outdated(ready) then
  return verdict("Progressing", "StaleStatus", "waiting for cert-manager to observe generation " .. generation)
end

-- With the ServerSideApply feature, a finished issuance leaves this condition behind.
if issuing and issuing.reason == "Issued" then
  issuing = nil
end
local underway = issuing and issuing.status == "True"
-- A changed request is tried at once, so the failure of an earlier generation does not count.
local failed = issuing and issuing.status == "False" and not outdated(issuing)

-- Ready can stay True past expiry while a renewal is stuck. Timestamps in UTC compare as text.
if notAfter and notAfter <= os.date("!%Y-%m-%dT%H:%M:%SZ", os.time()) then
  return verdict("Degraded", "Expired", "expired at " .. notAfter, (underway or failed) and issuing)
end

local tries = type(attempts) == "number" and attempts > 1 and " " .. attempts .. " times" or ""

if ready and ready.status == "True" then
  -- A self-signed placeholder is Ready too. The first real certificate sets status.revision.
  local temporary = issuing and issuing.reason ~= "Renewing" and not obj.status.revision
    and type(obj.metadata) == "table" and type(obj.metadata.annotations) == "table"
    and obj.metadata.annotations["cert-manager.io/issue-temporary-certificate"] == "true"
  if temporary then
    if failed then
      return verdict("Degraded", "IssuanceFailed", "has a temporary certificate; issuance failed" .. tries, issuing)
    end
    return verdict("Progressing", "Issuing", "has a temporary certificate until the real one is issued", issuing)
  end
  local valid = notAfter and "valid until " .. notAfter or "valid"
  if not (failed or underway) then
    return verdict("Healthy", "Ready", valid)
  end
  -- The Secret matches the spec and still serves, so a renewal holds no wave.
  local renewal = failed and verdict("Degraded", "RenewalFailed", valid .. ", but renewal failed" .. tries, issuing)
    or verdict("Progressing", "Renewing", valid .. ", and being renewed", issuing)
  renewal.blocking = false
  return renewal
end

if failed then
  -- Not terminal: cert-manager tries again, an hour later at first.
  return verdict("Degraded", "IssuanceFailed", "issuance failed" .. tries, issuing)
end
if not (ready or underway) then
  return verdict("Progressing", "Pending", "waiting for cert-manager to report on it")
end

-- Ready=False gives the reason to issue, and can be written before the Issuing condition is.
local triggersIssuance = {
  DoesNotExist = true,
  MissingData = true,
  InvalidKeyPair = true,
  InvalidCertificate = true,
  InvalidCertificateRequest = true,
  IncorrectCertificate = true,
  IncorrectIssuer = true,
  SecretMismatch = true,
  RequestChanged = true,
  Renewing = true,
  Pending = true,
  InProgress = true,
}
local reason = ready and text(ready.reason)
if reason == "Expired" then
  return verdict("Degraded", "Expired", "expired", ready)
end
if underway or ready.status ~= "False" or not reason or triggersIssuance[reason] then
  local cause = issuing or ready
  if notAfter then
    return verdict("Progressing", "Reissuing", "being issued again", cause)
  end
  return verdict("Progressing", "Issuing", "being issued for the first time", cause)
end
return verdict("Degraded", reason, "not ready", ready)
