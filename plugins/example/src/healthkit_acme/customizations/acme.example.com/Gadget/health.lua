-- acme.example.com/v1 Gadget: status.calibrated.
if obj.status and obj.status.calibrated then
  return { status = "Healthy", message = "calibrated" }
end
return { status = "Progressing", reason = "Calibrating", message = "waiting for calibration" }
