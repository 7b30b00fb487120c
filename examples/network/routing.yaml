# Public subnets reach the internet directly, private ones through the NAT gateway of their zone.
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: InternetGateway
metadata:
  name: shop
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    tags:
      Name: shop
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: RouteTable
metadata:
  name: shop-public
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    routes:
      - destinationCidrBlock: 0.0.0.0/0
        gatewayIdRef:
          name: shop
    associations:
      - subnetIdRef:
          name: shop-public-a
      - subnetIdRef:
          name: shop-public-b
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Address
metadata:
  name: shop-nat-a
spec:
  forProvider:
    region: us-east-1
    tags:
      Name: shop-nat-a
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: NATGateway
metadata:
  name: shop-a
spec:
  forProvider:
    region: us-east-1
    subnetIdRef:
      name: shop-public-a
    allocationIdRef:
      name: shop-nat-a
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: RouteTable
metadata:
  name: shop-private-a
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    associations:
      - subnetIdRef:
          name: shop-private-a
---
apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: Route
metadata:
  name: shop-private-a-out
spec:
  forProvider:
    region: us-east-1
    routeTableIdRef:
      name: shop-private-a
    destinationCIDRBlock: 0.0.0.0/0
    natGatewayIdRef:
      name: shop-a
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Address
metadata:
  name: shop-nat-b
spec:
  forProvider:
    region: us-east-1
    tags:
      Name: shop-nat-b
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: NATGateway
metadata:
  name: shop-b
spec:
  forProvider:
    region: us-east-1
    subnetIdRef:
      name: shop-public-b
    allocationIdRef:
      name: shop-nat-b
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: RouteTable
metadata:
  name: shop-private-b
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    associations:
      - subnetIdRef:
          name: shop-private-b
---
apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: Route
metadata:
  name: shop-private-b-out
spec:
  forProvider:
    region: us-east-1
    routeTableIdRef:
      name: shop-private-b
    destinationCIDRBlock: 0.0.0.0/0
    natGatewayIdRef:
      name: shop-b
---
# No routes: any that someone adds by hand is removed.
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: RouteTable
metadata:
  name: shop-data
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    associations:
      - subnetIdRef:
          name: shop-data-a
      - subnetIdRef:
          name: shop-data-b
