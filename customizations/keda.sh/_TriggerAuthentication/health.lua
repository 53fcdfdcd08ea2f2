-- Follows KEDA v2.20.2, apis/keda/v1alpha1/triggerauthentication_types.go. The status only lists the objects that use
-- it, and those report a credential that does not work.

return { status = "Healthy", reason = "Passive", message = "KEDA only reads it" }
