-- Follows cert-manager v1.21.1, pkg/apis/acme/v1/types_order.go: the state of an Order or a Challenge.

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
