-- Argo CD's health check for a QueryCluster. It runs without Lua's standard libraries.
local function health(status, message)
  return { status = status, message = message }
end

if obj.metadata.deletionTimestamp ~= nil then
  return health("Progressing", "Deleting: waiting for the operator to empty the spool")
end

local status = obj.status or {}
local conditions = status.conditions or {}
local by_type = {}
for index = 1, #conditions do
  by_type[conditions[index].type] = conditions[index]
end

local ready, stalled = by_type.Ready, by_type.Stalled
if ready == nil or status.observedGeneration ~= obj.metadata.generation then
  return health("Progressing", "Waiting for the operator to see this spec")
end

-- Ready carries the reason, whichever condition is true.
local message = ready.reason .. ": " .. ready.message
if stalled ~= nil and stalled.status == "True" then
  return health("Degraded", message)
elseif ready.reason == "Paused" then
  return health("Suspended", message)
elseif ready.status == "True" then
  -- Stopped too, like a Deployment scaled to zero: Suspended would hold up later sync waves.
  return health("Healthy", message)
end
return health("Progressing", message)
