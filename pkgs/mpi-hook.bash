# Lets mpiexec run in a build, which has one machine, no ssh, and perhaps fewer cores than ranks.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

if [[ $isBuild ]]; then
  export PRTE_MCA_plm_ssh_agent=false PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  export PRTE_MCA_hwloc_default_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm OMPI_MCA_smsc=^cma
fi
