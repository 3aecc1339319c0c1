# Batches from idle to overloaded, timed instances, loose deadlines, other prices and scarce CPU, on sparse
# networks and dense ones.
format: nfvopt-recipe/1
solver: foresight
seed: 0
epochs: 500
instances:
  - family: sharing
    topologies: &backbones [
      sndlib/atlanta, sndlib/cost266, sndlib/france, sndlib/janos-us, sndlib/nobel-eu, sndlib/nobel-germany,
      sndlib/polska, sndlib/ta1, topozoo/Aarnet, topozoo/Abvt, topozoo/Agis, topozoo/Ans, topozoo/Arnes,
      topozoo/Arpanet19719, topozoo/BsonetEurope, topozoo/BtEurope, topozoo/Canerie, topozoo/Claranet,
      topozoo/Compuserve, topozoo/Cwix, topozoo/EliBackbone, topozoo/HiberniaUs, topozoo/Ibm, topozoo/Iinet,
      topozoo/Integra, topozoo/Navigata, topozoo/Oxford, topozoo/Peer1, topozoo/Renater2008, topozoo/Sprint,
      topozoo/Xeex, topozoo/Xspedius, topozoo/Eenet, topozoo/HiberniaCanada, topozoo/HiberniaUk, topozoo/Jgn2Plus,
      topozoo/Spiralight, topozoo/UniC, topozoo/HostwayInternational, topozoo/BtAsiaPac,
    ]
    requests: 15-60
    count: 1800
  - {family: sharing, topologies: *backbones, requests: 60-200, count: 100}
  - {family: sharing, topologies: *backbones, requests: 200-500, count: 110}
  - {family: sharing, topologies: &random [random-10, random-14, random-20, random-30, random-40], requests: 20-400, count: 100}
  - {family: sharing, topologies: *backbones, requests: 100-200, count: 60, parameters: {arrival_rate: 30}}
  - {family: sharing, topologies: *backbones, requests: 250-400, count: 40, parameters: {arrival_rate: 100}}
  - {family: sharing, topologies: *backbones, requests: 400-700, count: 15, parameters: {arrival_rate: 250}}
  - {family: sharing, topologies: *backbones, requests: 15-200, count: 100, parameters: {max_delay: 40-100}}
  - {family: sharing, topologies: *backbones, requests: 100-250, count: 70, parameters: {max_delay: 20-100, arrival_rate: 30, chain_length: 2-5}}
  - {family: sharing, topologies: &meshes [gabriel/50/5, gabriel/50/6, gabriel/75/5], requests: 20-300, count: 15, parameters: {max_delay: 30-120}}
  - {family: sharing, topologies: *meshes, requests: 100-200, count: 25, parameters: {max_delay: 40-120, arrival_rate: 40, chain_length: 2-5}}
  - {family: sharing, topologies: *backbones, requests: 30-300, count: 30, parameters: {cpu: 16000-30000, bandwidth: 1000-4000}}
  - {family: sharing, topologies: *backbones, requests: 20-200, count: 30, parameters: {idle_node_cpu: 0}}
  - {family: sharing, topologies: *random, requests: 50-300, count: 15, parameters: {objective: profit}}
  - {family: sharing, topologies: *backbones, requests: 30-300, count: 30, parameters: {objective: profit, revenue_per_vnf: 0.6}}
  - {family: sharing, topologies: *backbones, requests: 30-300, count: 20, parameters: {objective: profit, revenue_per_vnf: 2}}
  - {family: sharing, topologies: *backbones, requests: 30-300, count: 25, parameters: {objective: profit, idle_node_cpu: 0.001, idle_vnf_cpu: 0.001}}
  - {family: sharing, topologies: *backbones, requests: 200-400, count: 15, parameters: {objective: profit, revenue_per_vnf: 0.6, arrival_rate: 100}}
  - {family: services, topologies: *random, requests: 20-400, count: 40, parameters: {users: 100}}
settings: {instances_per_epoch: 128, served_weight: 10, learning_rate: 0.03, weight_decay: 0.03}
