-- Reads BuildStatus of build.openshift.io/v1: the phase.

local status = obj.status or {}
local phase = status.phase or "New"
local words = status.message or status.reason
local message = "its phase is " .. phase .. (words and ": " .. words or "")

local failed = phase == "Failed" or phase == "Error" or phase == "Cancelled"
local health = (failed and "Degraded") or (phase == "Complete" and "Healthy") or "Progressing"
return { status = health, reason = phase, message = message, terminal = failed }
