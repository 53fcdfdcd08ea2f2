-- Reads IngressStatus of networking.k8s.io/v1: the addresses that a controller publishes in status.loadBalancer.

local function map(value)
  return type(value) == "table" and value or {}
end

local function text(value)
  return type(value) == "string" and value ~= "" and value or nil
end

local published, addresses = false, nil
for _, entry in ipairs(map(type(obj.status) == "table" and map(obj.status.loadBalancer).ingress)) do
  if type(entry) == "table" then
    -- An empty entry counts: it is how a controller with no address of its own says that it serves the Ingress.
    published = true
    local address = text(entry.hostname) or text(entry.ip)
    if address then
      addresses = addresses and addresses .. ", " .. address or address
    end
    for _, port in ipairs(map(entry.ports)) do
      local problem = text(map(port).error)
      if problem then
        local name = type(port.port) == "number" and "port " .. port.port or "a port"
        return { status = "Degraded", reason = "PortError", message = name .. " of its load balancer failed: " .. problem }
      end
    end
  end
end

if published then
  return { status = "Healthy", reason = "Published", message = addresses and "at " .. addresses or "admitted by its controller" }
end

if type(obj.metadata) == "table" and map(obj.metadata.annotations)["healthkit/address"] == "optional" then
  return { status = "Healthy", reason = "AddressOptional", message = "no address, and none is required" }
end

return {
  status = "Progressing",
  reason = "NoAddress",
  message = "no address published yet; if its controller never publishes one, annotate it healthkit/address: optional",
}
