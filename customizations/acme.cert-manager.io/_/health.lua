-- Reads OrderStatus and ChallengeStatus of acme.cert-manager.io/v1: the state that RFC 8555 defines, and its reason.

local status = obj.status or {}
local state = status.state or ""
local words = (status.reason or "") ~= "" and ": " .. status.reason or ""

if state == "valid" then
  return { status = "Healthy", reason = "Valid", message = "valid" }
end
-- These states are final: cert-manager starts over with a new Order.
local failure = ({ invalid = "Invalid", errored = "Errored", expired = "Expired" })[state]
if failure then
  return { status = "Degraded", reason = failure, message = state .. words, terminal = true }
end
if state == "" then
  return { status = "Progressing", reason = "Pending", message = "not yet accepted by the ACME server" .. words }
end
return { status = "Progressing", reason = state == "pending" and "Pending" or "Processing", message = state .. words }
