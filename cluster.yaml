# A Ray cluster on AWS: a CPU head, and GPU workers that start when a study needs them.
# Run `ray up cluster.yaml` from the root of the checkout. docs/cluster.md is the manual.
cluster_name: equiplex
max_workers: 8
upscaling_speed: 8
idle_timeout_minutes: 2

# With no security_group, Ray makes one that admits SSH and the cluster's own nodes.
provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {}
    max_workers: 0
    node_config:
      InstanceType: r7i.2xlarge
      # Ubuntu 24.04 with a driver for CUDA 13.
      ImageId: &image resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200, VolumeType: gp3}
  gpu:
    # equiplex asks for GPU times max_workers GPUs. Keep these in step with InstanceType.
    resources: {CPU: 8, GPU: 1}
    min_workers: 0
    max_workers: 8
    node_config:
      InstanceType: g6.2xlarge
      InstanceMarketOptions: {MarketType: spot}
      ImageId: *image
      BlockDeviceMappings: *disk
      # The profile that Ray makes for the head. It lets the workers reach S3.
      IamInstanceProfile: {Name: ray-autoscaler-v1}

# Named one by one: Ray reads every file under a mount, even those that rsync leaves out.
file_mounts:
  ~/checkout/pipeline: pipeline
  ~/checkout/pyproject.toml: pyproject.toml
  ~/checkout/README.md: README.md
  ~/jobs: jobs
rsync_exclude: [__pycache__]

# The head settles all versions once, so that a worker started next week matches it.
cluster_synced_files: [~/versions.txt]

# uv fetches Python. One release of uv gives all nodes the very same one, as Ray demands.
setup_commands:
  - test -x ~/venv/bin/pip || (sudo apt-get -o DPkg::Lock::Timeout=600 update
    && sudo apt-get -o DPkg::Lock::Timeout=600 install -y python3-venv
    && /usr/bin/python3 -m venv ~/uv && ~/uv/bin/pip install uv==0.14.1
    && ~/uv/bin/uv venv --seed --managed-python --python 3.14 ~/venv)
  - grep -qF '$HOME/venv/bin' ~/.bashrc || echo 'export PATH=$HOME/venv/bin:$PATH' >> ~/.bashrc
  - pip install uv

head_setup_commands:
  - echo boto3 | uv pip compile --quiet ~/checkout/pyproject.toml - --extra gpu
    --output-file ~/versions.txt
  - uv pip install --python ~/venv --constraints ~/versions.txt --editable ~/checkout boto3

worker_setup_commands:
  - uv pip install --python ~/venv --constraints ~/versions.txt --editable "$HOME/checkout[gpu]"

head_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --head --port=6379 --dashboard-host=127.0.0.1
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
